# frozen_string_literal: true

require "net/http"

module Ach
  # Copies a processor's webhook to a relay stage, byte for byte, so that its
  # signature still holds.
  module WebhookForwarder
    HEADERS = %w[Content-Type X-JHA-Signature X-JHA-MessageType X-JHA-SubscriptionId
                 Stripe-Signature webhook-id webhook-timestamp webhook-signature].freeze
    TIMEOUTS = { open_timeout: 1, write_timeout: 1, read_timeout: 3 }.freeze

    # Call it in your webhook action, and give the result to a job.
    def self.capture(request)
      headers = HEADERS.index_with { |name| request.headers[name] }.compact
      { "headers" => headers, "body" => Base64.strict_encode64(request.raw_post) }
    end

    # Raises unless the relay stored it. A signed time lasts five minutes.
    def self.forward(webhook, url)
      uri = URI(url)
      Net::HTTP.start(uri.hostname, uri.port, use_ssl: uri.scheme == "https", **TIMEOUTS) do |http|
        http.post(uri.request_uri, Base64.strict_decode64(webhook["body"]), webhook["headers"]).value
      end
    end
  end
end
