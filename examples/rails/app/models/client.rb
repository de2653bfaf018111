# frozen_string_literal: true

# Stands in for your own model. account is the processor's vault reference.
class Client < ActiveRecord::Base
end
