# frozen_string_literal: true

module Ach
  # Lets a request in only with a fresh Standard Webhooks signature.
  class SignedController < ActionController::API
    TOLERANCE_SECONDS = 300

    before_action { head :unauthorized unless fresh? && signed? }

    private

    def payload
      @payload ||= JSON.parse(request.raw_post)
    end

    def fresh?
      (Time.now.to_i - request.headers["webhook-timestamp"].to_i).abs <= TOLERANCE_SECONDS
    end

    # While a secret is being replaced, either side may hold two.
    def signed?
      offered = request.headers["webhook-signature"].to_s.b.split
      signatures.product(offered).any? { |ours, theirs| ActiveSupport::SecurityUtils.secure_compare(ours, theirs) }
    end

    def signatures
      parts = [request.headers["webhook-id"], request.headers["webhook-timestamp"], request.raw_post]
      content = parts.map { |part| part.to_s.b }.join(".")
      keys.map { |key| "v1,#{Base64.strict_encode64(OpenSSL::HMAC.digest('SHA256', key, content))}" }
    end

    # Anyone can sign with an empty key, so it counts as none.
    def keys
      secrets = ENV.fetch("ACHRELAY_MONOLITH_SECRET").split(",")
      secrets.map { |secret| Base64.strict_decode64(secret.strip.delete_prefix("whsec_")) }.reject(&:empty?)
    end
  end
end
