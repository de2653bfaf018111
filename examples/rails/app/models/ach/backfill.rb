# frozen_string_literal: true

module Ach
  # Records the facts that the old path has booked, and books nothing. Without
  # them a late `submitted` would undo a settlement.
  module Backfill
    # Put your own states on the left.
    FACTS_BY_STATE = {
      "pending" => [],
      "held" => %w[held],
      "submitted" => %w[submitted],
      "rejected" => %w[rejected],
      "voided" => %w[voided],
      "settled" => %w[settled],
      "returned" => %w[returned],
      "refunded" => %w[settled refunded]
    }.freeze

    # Safe to repeat. Returns the payments whose ledger their facts do not
    # explain, and leaves those as they were for a person to look at.
    def self.run(payments)
      payments.find_each.reject { |payment| record(payment) }
    end

    def self.record(payment)
      payment.with_lock do
        FACTS_BY_STATE.fetch(payment.state).each do |fact|
          payment.ach_events.find_or_create_by!(event_id: "#{payment.ach_id}:#{fact}", fact: fact)
        end
        payment.rule.net_cents(payment.amount_cents.to_i) == payment.net_cents or raise ActiveRecord::Rollback
      end
    end
    private_class_method :record
  end
end
