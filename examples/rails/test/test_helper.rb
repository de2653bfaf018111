# frozen_string_literal: true

ENV["RAILS_ENV"] = "test"
ENV["DATABASE_URL"] = "sqlite3::memory:"
require_relative "../config/environment"

# Stands in for Aws::SQS::Client, and keeps what it is sent.
class RecordingSQS
  attr_reader :messages

  def initialize
    @messages = []
  end

  def send_message(**message)
    @messages << message
  end
end

module Fixtures
  def new_invoice
    Invoice.create!(client: Client.create!(account: "acct-#{SecureRandom.hex(4)}"), amount_cents: 125_000)
  end

  def checkout(percent: 100, shadow: "off")
    ENV.update("ACH_RELAY_PERCENT" => percent.to_s, "ACH_SHADOW" => shadow)
    new_invoice.pay(merchant: "700/701")
  end

  def drain(stage, sqs = RecordingSQS.new)
    Ach::OutboxMessage.drain(stage, Ach::Publisher.new(sqs: sqs, queue_url: "#{stage}-commands.fifo"))
    sqs.messages
  end

  def tell(ach_id, type, **detail)
    Ach::Event.apply({ event_id: "#{ach_id}:#{type}", type: type, payment_id: ach_id, **detail }.stringify_keys)
  end
end
