# frozen_string_literal: true

class AddAch < ActiveRecord::Migration[6.1]
  def change
    change_table :payments do |t|
      # The contract's payment_id. It is text, since a provider's is no UUID.
      t.string :ach_id, index: { unique: true }
      t.string :ach_path, null: false, default: "legacy"
    end

    create_table :ach_events do |t|
      t.string :event_id, null: false, index: { unique: true }
      t.references :payment, null: false, foreign_key: true
      t.string :fact, null: false
      t.integer :sequence, null: false, default: 1
      t.string :code
      t.datetime :created_at, null: false
    end

    create_table :ach_outbox_messages do |t|
      t.string :stage, null: false, index: true
      t.json :command, null: false
      t.datetime :created_at, null: false
    end
  end
end
