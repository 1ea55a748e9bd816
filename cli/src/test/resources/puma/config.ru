# An ActiveRecord application on its defaults, which knows of nothing but DATABASE_URL.
require "active_record"

ActiveRecord::Base.establish_connection

class Order < ActiveRecord::Base
end

run(lambda do |env|
  ActiveRecord::Base.connection_pool.with_connection do |connection|
    # The test holds this lock for as long as it wants the request to be in flight.
    connection.execute("select pg_advisory_xact_lock(7)") if env["PATH_INFO"] == "/slow"
  end
  ActiveRecord::Base.connection_pool.disconnect! if env["PATH_INFO"] == "/slow"
  ActiveRecord::Base.connection_pool.with_connection do
    order = Order.transaction { Order.create!(path: env["PATH_INFO"]) }
    [200, {}, [Order.find(order.id).path]]
  end
end)
