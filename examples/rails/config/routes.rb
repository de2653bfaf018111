# frozen_string_literal: true

Rails.application.routes.draw do
  scope "/internal/ach", module: "ach" do
    post "events", to: "events#create"

    if Rails.env.test?
      post "test/payments", to: "test_payments#create"
      post "test/payments/read", to: "test_payments#read"
    end
  end
end
