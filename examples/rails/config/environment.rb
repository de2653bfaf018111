# frozen_string_literal: true

# The least that boots the example. Your app has all of this already.
require "rails"
require "active_record/railtie"
require "action_controller/railtie"

module Billing
  class Application < Rails::Application
    config.load_defaults 6.1
    config.root = File.expand_path("..", __dir__)
    config.api_only = true
    config.cache_classes = true
    config.eager_load = true
    config.cache_store = :null_store
    config.secret_key_base = SecureRandom.hex(64) # nothing here uses cookies
    config.logger = Logger.new($stderr)
    config.log_level = :warn
  end
end

Rails.application.initialize!
ActiveRecord::Migration.verbose = false
ActiveRecord::Base.connection_pool.with_connection { |db| db.migration_context.migrate }
ActiveRecord::Base.clear_active_connections!
