# frozen_string_literal: true

module Ach
  # A command that was committed with its payment, and waits to be published.
  class OutboxMessage < ActiveRecord::Base
    self.table_name = "ach_outbox_messages"

    # Run it after checkout and on a timer. It needs no lock: a crash or a
    # second runner only publishes a command again, which the relay absorbs.
    # Each stage drains alone, so the shadow's trouble delays no payment.
    def self.drain(stage, publisher)
      where(stage: stage).find_each do |message|
        publisher.publish(message.command)
        message.delete
      end
    end
  end
end
