# frozen_string_literal: true

module Ach
  # Puts commands on one stage's commands.fifo. sqs is an Aws::SQS::Client.
  class Publisher
    def initialize(sqs:, queue_url:)
      @sqs = sqs
      @queue_url = queue_url
    end

    def publish(command)
      payment_id, action = command.fetch_values("payment_id", "action")
      @sqs.send_message(
        queue_url: @queue_url,
        message_body: command.to_json,
        message_group_id: payment_id,
        message_deduplication_id: "#{payment_id}:#{action}"
      )
    end
  end
end
