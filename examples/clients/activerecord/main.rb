# frozen_string_literal: true

require 'tmpdir'
require_relative 'id_gen_structure'
require_relative 'order'

# Migrates one database, and builds an empty one from its structure.sql, as Rails does for tests.
module Example
  TASKS = ActiveRecord::Tasks::DatabaseTasks

  def self.run(database, test_database)
    Dir.mktmpdir do |directory|
      structure = File.join(directory, 'structure.sql')
      config = connect(database)
      ActiveRecord::MigrationContext.new(File.join(__dir__, 'migrate'), ActiveRecord::SchemaMigration).migrate
      save_orders
      TASKS.structure_dump(config, structure)

      TASKS.structure_load(connect(test_database), structure)
      check(Order.none?, 'the structure brought rows')
      save_orders
    end
  end

  def self.connect(database)
    config = { adapter: 'postgresql', database: }
    ActiveRecord::Base.establish_connection(config)
    config
  end

  def self.save_orders
    first, second = %w[first second].map { |customer| Order.create!(customer:) }
    check(first.id < second.id, 'the IDs do not rise')
    number = first.order_no
    check(number.start_with?('ORD'), 'the order number was not read back')
    check(Order.numbered(number.downcase) == first, 'the typed number finds another order')
    puts "ActiveRecord saved order #{first.id}, #{number}, in #{Order.connection.current_database}"
  end

  def self.check(condition, problem)
    raise problem unless condition
  end
end

ActiveRecord::Migration.verbose = false
ActiveRecord::Tasks::DatabaseTasks.structure_load_flags = ['--output', File::NULL]
Example.run(ENV.fetch('PGDATABASE'), "#{ENV.fetch('PGDATABASE')}_test")
