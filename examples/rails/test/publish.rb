# frozen_string_literal: true

# Prints what the publisher sends for one payment, for the relay's parser to read.
require_relative "test_helper"
extend Fixtures

Time.zone = "America/Chicago"
payment = checkout
payment.request("void")
payment.request("refund")
puts JSON.generate(drain("live"))
