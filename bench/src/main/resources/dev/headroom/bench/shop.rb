# Takes the number of processes and the seconds to run. Prints each request's microseconds.
require "active_record"

class Customer < ActiveRecord::Base
  has_many :orders
end

class Product < ActiveRecord::Base; end

class Order < ActiveRecord::Base
  belongs_to :customer
  has_many :line_items
end

class LineItem < ActiveRecord::Base
  belongs_to :order
  belongs_to :product
end

def request
  customer = Customer.find_by!(email: "c#{rand(1..5000)}@example.com")
  case rand(10)
  when 0..4 then Product.find(rand(1..5000))
  when 5..6 then customer.orders.order(created_at: :desc).limit(5).to_a
  when 7 then LineItem.eager_load(:product).where(order_id: rand(1..20_000)).to_a
  else
    Order.transaction do
      product = Product.find_by!(sku: "sku-#{rand(1..5000)}")
      customer.orders.create!(state: "open", total: 0).line_items.create!(product: product, quantity: 1)
      product.decrement!(:stock)
    end
  end
end

def now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :microsecond)

ActiveRecord::Base.establish_connection(adapter: "postgresql")
50.times { request }
ActiveRecord::Base.connection_pool.disconnect!
deadline = now + ARGV[1].to_i * 1_000_000
ARGV[0].to_i.times do
  fork do
    times = []
    while (sent = now) < deadline
      request
      times << now - sent
    end
    $stdout.syswrite(times.map { |time| "#{time}\n" }.join)
  end
end
exit(Process.waitall.all? { |_, status| status.success? })
