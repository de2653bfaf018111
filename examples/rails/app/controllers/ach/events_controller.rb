# frozen_string_literal: true

module Ach
  # The one endpoint that the relay calls. Any other error is a 500, and the
  # relay tries again.
  class EventsController < SignedController
    def create
      Event.apply(payload) unless payload["type"] == "ping"
      reply :ok
    rescue Event::NotYet => e
      reply :conflict, error: e.message
    rescue Event::Refused => e
      reply :unprocessable_entity, error: e.message
    end

    private

    def reply(status, **detail)
      render status: status, json: { event_id: payload["event_id"], **detail }
    end
  end
end
