# frozen_string_literal: true

# Stands in for the tables that your app has already.
class CreateBilling < ActiveRecord::Migration[6.1]
  def change
    create_table :clients do |t|
      t.string :account, null: false, index: { unique: true }
    end

    create_table :invoices do |t|
      t.references :client, null: false, foreign_key: true
      t.bigint :amount_cents, null: false
    end

    # A provider's void can come first, and names no client or amount.
    create_table :payments do |t|
      t.references :client, foreign_key: true
      t.references :invoice, foreign_key: true
      t.bigint :amount_cents
      t.string :merchant
      t.string :processor_ref
      t.string :state, null: false, default: "pending"
    end

    create_table :ledger_entries do |t|
      t.references :payment, null: false, foreign_key: true
      t.string :account, null: false
      t.bigint :amount_cents, null: false
      t.datetime :created_at, null: false
    end
  end
end
