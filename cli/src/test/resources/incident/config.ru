# A shop with one quick endpoint, and one whose report takes a minute for its largest customer.
# Marginalia tags the queries of both.
require "action_controller"
require "active_record"
require "marginalia"

Marginalia.application_name = "Shop"
ActiveRecord::Base.establish_connection(url: ENV.fetch("DATABASE_URL"), pool: 64)
Marginalia::Railtie.insert

class Product < ActiveRecord::Base; end
class Export < ActiveRecord::Base; end

class ApplicationController < ActionController::API
  include Marginalia::ActionControllerInstrumentation

  rescue_from ActiveRecord::StatementInvalid do |error|
    render plain: error.message, status: :service_unavailable
  end
end

class ProductsController < ApplicationController
  def show
    render plain: Product.find(params[:id]).name
  end
end

class ReportsController < ApplicationController
  def export
    seconds = params[:customer] == "alice" ? 60 : 0
    Export.transaction do
      Export.create!(customer: params[:customer])
      render plain: Product.joins("CROSS JOIN pg_sleep(#{seconds})").where(name: params[:customer]).count.to_s
    end
  end
end

[Product, Export].each(&:first)

routes = ActionDispatch::Routing::RouteSet.new
routes.draw do
  get "/products/:id", to: "products#show"
  get "/export", to: "reports#export"
end
run routes
