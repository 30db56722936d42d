# frozen_string_literal: true

# The database gives it an ID and an order number.
class Order < ActiveRecord::Base
  # An INSERT returns only the primary key.
  after_create :reload

  def self.numbered(typed)
    find_by!("id = id_decode('trade.order', ?)", typed)
  end
end
