name: till
tasks:
  # These two pass by themselves, and break each other.
  rename: Rename total to subtotal
  receipt: Print a receipt
  # These two conflict.
  install: Document the installation
  usage: Document the usage
  # The agent asks a question about the first, and the reviewer wants a test for the second.
  currency: Show the currency
  discount: Add discounts

  tax: { title: Add tax, blocked_by: rename }
  shipping: { title: Add shipping, blocked_by: rename }
  refund: { title: Add refunds, blocked_by: [rename, receipt] }
  coupon: { title: Add coupons, blocked_by: discount }
  rounding: { title: Round prices, blocked_by: currency }
  changelog: { title: Write the changelog, blocked_by: [tax, shipping, refund, coupon, rounding, install, usage] }
