# frozen_string_literal: true

module Ach
  # The hook for `achrelay check-monolith`. Only a test environment routes here.
  class TestPaymentsController < SignedController
    # It lives in memory, where no rollback undoes it: serve from one process.
    FAIL_ONCE = Concurrent::Set.new

    if Rails.env.test?
      LedgerEntry.before_create { raise "the ledger was set to fail once" if FAIL_ONCE.delete?(payment.ach_id) }
    end

    def create
      ach_id, amount_cents = payload.fetch_values("payment_id", "amount_cents")
      client = Client.create!(account: "check-#{ach_id}")
      invoice = Invoice.create!(client: client, amount_cents: amount_cents)
      invoice.payments.create!(ach_id: ach_id, ach_path: "relay", client: client, amount_cents: amount_cents)
      FAIL_ONCE << ach_id if payload["fail_once"]
      render status: :created, json: payload.slice("fail_once")
    end

    def read
      payment = Payment.find_by(ach_id: payload.fetch("payment_id"))
      return head :not_found unless payment

      render json: { state: payment.state, net_cents: payment.net_cents }
    end
  end
end
