# frozen_string_literal: true

module Ach
  # One fact about a payment, recorded once.
  class Event < ActiveRecord::Base
    class NotYet < StandardError; end
    class Refused < StandardError; end

    UUID = /\A\h{8}(-\h{4}){3}-\h{12}\z/

    self.table_name = "ach_events"
    belongs_to :payment

    class << self
      # Records the event and books its effect, or does neither. The payment's
      # row lock puts copies and siblings of the event in single file.
      def apply(event)
        raise Refused, "unknown event type" unless Rule::FACTS.include?(event["type"])

        transaction do
          payment = locked_payment(event)
          next if exists?(event_id: event.fetch("event_id"))

          check_amount(payment, event["amount_cents"])
          create!(payment: payment, event_id: event["event_id"], fact: event["type"],
                  sequence: event["sequence"] || 1, code: event["code"])
          payment.book
        end
      end

      private

      def locked_payment(event)
        ach_id = event.fetch("payment_id")
        return provider_payment(ach_id, event) unless UUID.match?(ach_id)

        Payment.lock.find_by(ach_id: ach_id) or raise NotYet, "no such payment yet"
      end

      # A provider's own payment has no checkout. Its first event makes it, and
      # the first to name an amount or an account supplies that.
      def provider_payment(ach_id, event)
        payment = Payment.create_or_find_by!(ach_id: ach_id).lock!
        payment.amount_cents ||= event["amount_cents"]
        payment.client ||= client_named(event["account"]) if event["account"]
        payment.tap(&:save!)
      end

      def client_named(account)
        Client.find_by(account: account) or raise Refused, "account names no client"
      end

      def check_amount(payment, amount_cents)
        return if amount_cents.nil? || amount_cents == payment.amount_cents

        raise Refused, "amount_cents is not the payment's amount"
      end
    end
  end
end
