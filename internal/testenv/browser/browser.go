// Package browser starts a headless Chromium for a test.
package browser

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/testenv"
)

// ScreenshotDir is the variable that names a folder for [Tab.Screenshot].
const ScreenshotDir = "ACHRELAY_TEST_SCREENSHOTS"

// patience bounds the browser's whole life, and allows for a busy machine.
const patience = 3 * time.Minute

// Tab is a browser's one tab. Its methods fail the test when they fail.
type Tab struct {
	// Context is for calling chromedp directly.
	Context context.Context
	t       testing.TB
}

// Start opens a browser that closes with the test. Without chromium on PATH it
// skips the test.
func Start(t testing.TB) *Tab {
	t.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(testenv.Program(t, "chromium")),
		chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-gpu", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		// Tests serve on 127.0.0.1, so no name needs looking up.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		// Chromium's sandbox cannot start as root.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	})
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	tab := &Tab{Context: ctx, t: t}
	tab.Do(chromedp.EmulateViewport(1100, 700))
	return tab
}

// Do runs chromedp's actions in order.
func (b *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.Context, steps...))
}

// Open loads a page, and returns its HTTP status.
func (b *Tab) Open(url string) int {
	b.t.Helper()
	return b.load(chromedp.Navigate(url))
}

// Follow clicks a link or a form's button, and returns the next page's HTTP status.
func (b *Tab) Follow(selector string) int {
	b.t.Helper()
	return b.load(chromedp.Click(chromedp.CSS(selector)))
}

func (b *Tab) load(step chromedp.Action[chromedp.Void]) int {
	b.t.Helper()
	response, err := chromedp.RunResponse(b.Context, step)
	require.NoError(b.t, err)
	return int(response.Status)
}

// Fill replaces a field's value.
func (b *Tab) Fill(selector, value string) {
	b.t.Helper()
	b.Do(chromedp.SetValue(chromedp.CSS(selector), value))
}

// Text waits for an element, and returns the text that it shows.
func (b *Tab) Text(selector string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.Context, chromedp.Text(chromedp.CSS(selector)))
	require.NoError(b.t, err, selector)
	return text
}

// Screenshot saves the whole page as name.png, if [ScreenshotDir] is set.
func (b *Tab) Screenshot(name string) {
	b.t.Helper()
	dir := os.Getenv(ScreenshotDir)
	if dir == "" {
		return
	}
	png, err := chromedp.Run(b.Context, chromedp.FullScreenshot(100))
	require.NoError(b.t, err)
	require.NoError(b.t, os.WriteFile(filepath.Join(dir, name+".png"), png, 0o600))
}
