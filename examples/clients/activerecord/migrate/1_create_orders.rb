# frozen_string_literal: true

# Registers a namespace, and creates a table that uses it.
class CreateOrders < ActiveRecord::Migration[6.1]
  def up
    execute "SELECT id_gen.register('trade.order', 'BUSINESS', prefix => 'ORD')"
    create_table :orders, id: :bigint, default: -> { "id_next_int64('trade.order')" } do |table|
      table.text :order_no, null: false, index: { unique: true }
      table.text :customer, null: false
    end
    execute "SELECT id_gen.derive('orders', 'order_no', 'trade.order', from_column => 'id')"
  end

  # The namespace stays, with the key that printed order numbers depend on.
  def down
    drop_table :orders
  end
end
