require "active_record"

THREADS = 8

def check(expected, actual)
  raise "expected #{expected.inspect}, got #{actual.inspect}" unless expected == actual
end

ActiveRecord::Base.establish_connection(adapter: "postgresql", pool: THREADS + 1)
check true, ActiveRecord::Base.connection.prepared_statements
check true, ActiveRecord::Base.connection.advisory_locks_enabled?

class CreateAccounts < ActiveRecord::Migration[6.1]
  def change
    check 1, select_value("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'")
    create_table(:accounts) { |t| t.string :name; t.integer :balance; t.interval :term; t.timestamps }
  end
end

class AddNote < ActiveRecord::Migration[6.1]
  disable_ddl_transaction!

  def change
    add_column :accounts, :note, :string, default: "new"
    add_index :accounts, :name, unique: true, algorithm: :concurrently
  end
end

class Account < ActiveRecord::Base; end

def migrate(*classes)
  migrations = classes.each_with_index.map { |migration, index| migration.new(migration.name, index + 1) }
  ActiveRecord::Migrator.new(:up, migrations, ActiveRecord::SchemaMigration).migrate
end

migrate CreateAccounts
shared = Account.create!(name: "shared", balance: 0)

THREADS.times.map do |number|
  Thread.new do
    own = Account.create!(name: "thread #{number}", balance: 0, term: 2.days)
    20.times do |round|
      Account.transaction do
        Account.lock.find(shared.id).then { |account| account.update!(balance: account.balance - 1) }
        own.increment!(:balance)
        Account.transaction(requires_new: true) do
          Account.find(own.id).destroy!
          raise ActiveRecord::Rollback
        end
      end
      check [round + 1, 2.days], Account.find_by!(name: own.name).then { |found| [found.balance, found.term] }
      Account.connection.reset! if round == 10
    end
  end
end.each(&:join)

# The statement behind find is prepared by now, and the new column changes its result type.
check(-20 * THREADS, Account.find(shared.id).balance)
migrate CreateAccounts, AddNote
check "new", Account.find(shared.id)[:note]
puts "balance #{Account.sum(:balance)} in #{Account.count} accounts"
