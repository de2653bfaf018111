# frozen_string_literal: true

# Stands in for your own model, and shows what checkout gains.
class Invoice < ActiveRecord::Base
  class NotPayable < StandardError; end

  belongs_to :client
  has_many :payments

  # The UUID, the lock and the command are committed together or not at all.
  def pay(merchant:)
    with_lock do
      raise NotPayable, "a payment is in flight" if locked?
      raise NotPayable, "nothing is due" unless due_cents.positive?

      ach_id = SecureRandom.uuid
      payment = payments.create!(ach_id: ach_id, ach_path: Ach::Cutover.path_for(ach_id),
                                 client: client, merchant: merchant, amount_cents: due_cents)
      payment.request("debit", account: client.account, not_after: 3.days.from_now)
      payment
    end
  end

  def locked?
    payments.exists?(state: %w[pending held submitted])
  end

  def due_cents
    amount_cents - LedgerEntry.where(payment: payments, account: "cash").sum(:amount_cents)
  end
end
