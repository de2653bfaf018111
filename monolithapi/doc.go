// Package monolithapi is the contract between a monolith and achrelay.
//
// The monolith sends a [Command] with a [Publisher] and receives each [Event]
// at one endpoint, which [Handler] serves. The relay calls that endpoint with
// a [Client]. openapi.yaml states the same contract for other languages.
package monolithapi
