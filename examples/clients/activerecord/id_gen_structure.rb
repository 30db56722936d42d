# frozen_string_literal: true

require 'active_record'
require 'active_record/tasks/postgresql_database_tasks'

# Adds the namespaces to structure.sql, as pg_dump leaves them out. In Rails, this file is an initializer.
module IdGenStructure
  def structure_dump(filename, extra_flags)
    super
    File.write(filename, "\n#{ActiveRecord::Base.connection.select_value('SELECT id_gen.definitions()')}\n", mode: 'a')
  end
end

ActiveRecord::Tasks::PostgreSQLDatabaseTasks.prepend(IdGenStructure)
# Only a superuser could load the extension's COMMENT.
ActiveRecord::Tasks::DatabaseTasks.structure_dump_flags = ['--no-comments']
