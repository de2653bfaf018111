# frozen_string_literal: true

require "zlib"

module Ach
  # Decides who submits a payment while the old path and the relay both run.
  module Cutover
    # Ask once, at checkout, and store the answer. Asking again after the
    # percentage has changed would let both paths submit one payment.
    def self.path_for(ach_id)
      Zlib.crc32(ach_id) % 100 < Integer(ENV.fetch("ACH_RELAY_PERCENT", "0"), 10) ? "relay" : "legacy"
    end

    # The stage that gets a payment's commands, if any. The shadow stage is
    # compared with the old path, so it gets the old path's payments.
    def self.stage_for(payment)
      return "live" if payment.ach_path == "relay"

      "shadow" if ENV["ACH_SHADOW"] == "on"
    end
  end
end
