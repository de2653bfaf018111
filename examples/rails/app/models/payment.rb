# frozen_string_literal: true

# Stands in for your own model, and shows what it gains.
class Payment < ActiveRecord::Base
  belongs_to :client, optional: true
  belongs_to :invoice, optional: true
  has_many :ledger_entries
  has_many :ach_events, class_name: "Ach::Event"

  # Asks for a debit, void or refund. Call it inside your transaction.
  def request(action, **detail)
    raise ArgumentError, "a command needs a merchant" if merchant.blank?

    stage = Ach::Cutover.stage_for(self) or return
    command = { action: action, payment_id: ach_id, merchant: merchant, amount_cents: amount_cents,
                processor_ref: processor_ref, **detail }
    Ach::OutboxMessage.create!(stage: stage, command: command)
  end

  def rule
    Ach::Rule.new(ach_events.pluck(:fact, :sequence))
  end

  # Brings the state and the ledger into line with the rule, by new entries
  # only. Your allocator goes here.
  def book
    outcome = rule
    update!(state: outcome.state)
    difference = outcome.net_cents(amount_cents.to_i) - net_cents
    return if difference.zero?
    raise Ach::Event::Refused, "no account says whom to credit" unless client

    ledger_entries.create!(account: "cash", amount_cents: difference)
    ledger_entries.create!(account: "client:#{client.id}", amount_cents: -difference)
  end

  def net_cents
    ledger_entries.where(account: "cash").sum(:amount_cents)
  end
end
