name: helpers
tasks:
  # These two break each other.
  rename: { title: Rename encoded_length to encoded_size, body: SCRIPT=library_rename }
  fits: { title: Tell whether an id fits a column, body: SCRIPT=library_fits }
  # These two conflict.
  length: { title: Export the default length, body: SCRIPT=library_length }
  size: { title: Export the alphabet's size, body: SCRIPT=library_size }
  # The first asks a question, and the second comes with no test.
  prefixed: { title: Make prefixed ids, body: SCRIPT=library_prefixed }
  several: { title: Make several ids, body: SCRIPT=library_several }

  as_hex: { title: Show an id in hex, body: SCRIPT=library_as_hex }
  padded: { title: Pad an id, body: SCRIPT=library_padded, blocked_by: rename }
  is_valid: { title: Validate an id, body: SCRIPT=library_is_valid, blocked_by: prefixed }
  as_int: { title: Show an id as a number, body: SCRIPT=library_as_int, blocked_by: as_hex }
  is_full: { title: Tell a full id, body: SCRIPT=library_is_full, blocked_by: [length, fits] }
  capacity: { title: Count the possible ids, body: SCRIPT=library_capacity, blocked_by: [size, several] }
