# frozen_string_literal: true

require_relative "test_helper"
require "minitest/autorun"

class AchTest < Minitest::Test
  include Fixtures

  TESTDATA = Rails.root.join("../../testdata")

  def setup
    Ach::OutboxMessage.delete_all
  end

  def test_the_rule_matches_the_vectors
    vectors = JSON.parse(TESTDATA.join("facts.json").read).fetch("vectors")
    refute_empty vectors
    vectors.each do |vector|
      rule = Ach::Rule.new(vector["facts"].map { |fact| fact.values_at("type", "sequence") })
      assert_equal vector.values_at("state", "net_cents"), [rule.state, rule.net_cents(vector["amount_cents"])], vector["name"]
    end
  end

  def test_an_invoice_is_locked_then_paid_then_reopened
    payment = checkout
    invoice = payment.invoice
    assert_raises(Invoice::NotPayable) { invoice.pay(merchant: "700/701") }
    tell payment.ach_id, "settled"
    assert_equal [false, 0], [invoice.locked?, invoice.due_cents]
    tell payment.ach_id, "returned", code: "R10"
    assert_equal [false, 125_000], [invoice.locked?, invoice.due_cents]
    assert_equal [4, 0], [payment.ledger_entries.count, payment.ledger_entries.sum(:amount_cents)]
  end

  def test_checkout_without_a_merchant_leaves_nothing
    invoice = new_invoice
    assert_raises(ArgumentError) { invoice.pay(merchant: nil) }
    assert_equal [0, 0], [invoice.payments.count, Ach::OutboxMessage.count]
  end

  def test_a_command_waits_until_it_is_published
    checkout
    down = RecordingSQS.new
    def down.send_message(**) = raise(IOError)
    assert_raises(IOError) { drain("live", down) }
    assert_equal 1, drain("live").size
    assert_empty drain("live")
  end

  def test_a_providers_payment_credits_the_account_it_names
    account = new_invoice.client.account
    assert_raises(Ach::Event::Refused) { tell "p_1", "settled", amount_cents: 500, account: "nobody" }
    assert_raises(Ach::Event::Refused) { tell "p_1", "settled", amount_cents: 500 }
    tell "p_1", "settled", amount_cents: 500, account: account
    tell "p_2", "voided"
    tell "p_2", "settled", amount_cents: 500, account: account
    outcomes = Payment.where(ach_id: %w[p_1 p_2]).order(:ach_id).map { |payment| [payment.state, payment.net_cents] }
    assert_equal [["settled", 500], ["voided", 0]], outcomes
  end

  def test_the_percentage_splits_payments
    ids = Array.new(2000) { |n| format("0b9e6a52-3c1d-4f7e-9a55-%012x", n) }
    { 0 => 0..0, 25 => 400..600, 100 => 2000..2000 }.each do |percent, expected|
      ENV["ACH_RELAY_PERCENT"] = percent.to_s
      assert_includes expected, ids.count { |id| Ach::Cutover.path_for(id) == "relay" }
    end
  end

  def test_a_payment_keeps_its_path_when_the_percentage_changes
    old = checkout(percent: 0)
    relayed = checkout(percent: 100)
    old.request("void")
    ENV["ACH_RELAY_PERCENT"] = "0"
    relayed.request("void")
    assert_equal ["#{relayed.ach_id}:debit", "#{relayed.ach_id}:void"], drain("live").pluck(:message_deduplication_id)
    assert_empty drain("shadow")
  end

  def test_the_shadow_gets_the_old_paths_commands
    old = checkout(percent: 0, shadow: "on")
    relayed = checkout(percent: 100, shadow: "on")
    assert_equal [["shadow-commands.fifo", old.ach_id]], drain("shadow").pluck(:queue_url, :message_group_id)
    assert_equal [["live-commands.fifo", relayed.ach_id]], drain("live").pluck(:queue_url, :message_group_id)
  end

  def test_backfilled_facts_are_not_booked_again
    payment = booked_by_old_path(125_000)
    2.times { assert_empty Ach::Backfill.run(Payment.where(id: payment)) }
    tell payment.ach_id, "submitted"
    tell payment.ach_id, "settled"
    assert_equal ["settled", 2], [payment.reload.state, payment.ledger_entries.count]
    tell payment.ach_id, "returned", code: "R10"
    assert_equal ["returned", 0], [payment.reload.state, payment.net_cents]
  end

  def test_backfill_leaves_a_ledger_that_it_cannot_explain
    payment = booked_by_old_path(99)
    assert_equal [payment], Ach::Backfill.run(Payment.where(id: payment))
    assert_equal 0, payment.ach_events.count
  end

  private

  def booked_by_old_path(cents)
    checkout(percent: 0).tap do |payment|
      payment.update!(state: "settled")
      payment.ledger_entries.create!(account: "cash", amount_cents: cents)
      payment.ledger_entries.create!(account: "client:#{payment.client_id}", amount_cents: -cents)
    end
  end
end
