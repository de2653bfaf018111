# frozen_string_literal: true

module Ach
  # A debit's state and net amount, from the set of facts known about it.
  class Rule
    FACTS = %w[submitted held rejected settled returned recovered voided void_failed
               refunded refund_failed account_changed].freeze

    # facts holds pairs of an event type and its sequence, in any order.
    def initialize(facts)
      @facts = facts
    end

    def state
      return "rejected" if known?("rejected")
      return "voided" if known?("voided")
      return "returned" if standing_return?
      return "refunded" if known?("refunded")
      return "settled" if funded?
      return "submitted" if known?("submitted", "void_failed")

      known?("held") ? "held" : "pending"
    end

    # A payment that is refunded and also returned leaves the firm out of pocket.
    def net_cents(amount_cents)
      (funded? ? amount_cents : 0) - (known?("refunded") ? amount_cents : 0)
    end

    private

    # A recovery or a refund proves a settlement that may not have arrived yet.
    def funded?
      known?("settled", "recovered", "refunded") && !standing_return? && !known?("rejected", "voided")
    end

    def standing_return?
      highest("returned") > highest("recovered")
    end

    def known?(*types)
      types.any? { |type| highest(type).positive? }
    end

    def highest(type)
      @facts.filter_map { |fact, sequence| sequence || 1 if fact == type }.max || 0
    end
  end
end
