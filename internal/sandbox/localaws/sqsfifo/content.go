package sqsfifo

import (
	"crypto/md5"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const maxAttributes = 10

var (
	attributeName = regexp.MustCompile(`^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$`)
	reservedName  = regexp.MustCompile(`(?i)^(aws|amazon)\.`)
)

// content is what a sender gives.
type content struct {
	MessageBody             string
	MessageGroupID          string
	MessageDeduplicationID  string
	MessageAttributes       attributes
	MessageSystemAttributes attributes
	DelaySeconds            int
}

func (c *content) size() int {
	n := len(c.MessageBody)
	for name, a := range c.MessageAttributes {
		n += len(name) + len(a.DataType) + len(a.StringValue) + len(a.BinaryValue)
	}
	return n
}

func (c *content) check(maxBytes int) error {
	switch {
	case c.MessageBody == "":
		return missing("MessageBody")
	case c.size() > maxBytes:
		return invalid("The message has %d bytes, but may have at most %d.", c.size(), maxBytes)
	case !allowedText(c.MessageBody):
		return refuse("InvalidMessageContents", "The message body holds a character outside the allowed set.")
	case c.DelaySeconds != 0:
		return invalid("DelaySeconds cannot be set on a message of a FIFO queue.")
	case c.MessageGroupID == "":
		return missing("MessageGroupId")
	case c.MessageDeduplicationID == "":
		return invalid("The queue needs ContentBasedDeduplication, or the message a MessageDeduplicationId.")
	}
	if err := checkID("MessageGroupId", c.MessageGroupID); err != nil {
		return err
	}
	if err := checkID("MessageDeduplicationId", c.MessageDeduplicationID); err != nil {
		return err
	}
	return c.MessageAttributes.check()
}

func checkID(parameter, id string) error {
	if len(id) > 128 || strings.ContainsFunc(id, func(r rune) bool { return r < '!' || r > '~' }) {
		return invalid("%s may hold only ASCII letters, digits and punctuation, and at most 128.", parameter)
	}
	return nil
}

// allowedText reports whether text holds only the characters that XML allows.
func allowedText(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
	})
}

type attributes map[string]attribute

type attribute struct {
	DataType    string
	StringValue string `json:",omitempty"`
	BinaryValue []byte `json:",omitempty"`
}

func (as attributes) check() error {
	if len(as) > maxAttributes {
		return invalid("The message has %d attributes, but may have at most %d.", len(as), maxAttributes)
	}
	for name, a := range as {
		if len(name) > 256 || !attributeName.MatchString(name) || reservedName.MatchString(name) {
			return invalid("%q is not a valid name for a message attribute.", name)
		}
		kind, _, _ := strings.Cut(a.DataType, ".")
		isText := (kind == "String" || kind == "Number") && a.StringValue != "" && allowedText(a.StringValue)
		isBinary := kind == "Binary" && len(a.BinaryValue) > 0
		if !isText && !isBinary {
			return invalid("The message attribute %s needs a non-empty String, Number or Binary value.", name)
		}
	}
	return nil
}

// digest is the checksum that SDKs verify, or "" when there are no attributes.
func (as attributes) digest() string {
	if len(as) == 0 {
		return ""
	}
	var encoded []byte
	field := func(value string) {
		encoded = append(binary.BigEndian.AppendUint32(encoded, uint32(len(value))), value...)
	}
	for _, name := range slices.Sorted(maps.Keys(as)) {
		a := as[name]
		field(name)
		field(a.DataType)
		if strings.HasPrefix(a.DataType, "Binary") {
			encoded = append(encoded, 2)
			field(string(a.BinaryValue))
		} else {
			encoded = append(encoded, 1)
			field(a.StringValue)
		}
	}
	return digest(encoded)
}

func digest(data []byte) string {
	sum := md5.Sum(data)
	return hex.EncodeToString(sum[:])
}
