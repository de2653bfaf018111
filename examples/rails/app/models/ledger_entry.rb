# frozen_string_literal: true

# Stands in for your own ledger. A payment's entries sum to zero.
class LedgerEntry < ActiveRecord::Base
  belongs_to :payment

  def readonly?
    persisted?
  end
end
