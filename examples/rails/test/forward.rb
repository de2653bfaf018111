# frozen_string_literal: true

# Forwards the webhook on standard input, by way of JSON as a job would.
# Usage: forward.rb URL HEADERS_AS_JSON
require_relative "test_helper"

url, headers = ARGV
request = ActionDispatch::Request.new(Rack::MockRequest.env_for("/", method: "POST", input: $stdin.binmode.read))
JSON.parse(headers).each { |name, values| request.headers[name] = values.first }
Ach::WebhookForwarder.forward(JSON.parse(JSON.generate(Ach::WebhookForwarder.capture(request))), url)
