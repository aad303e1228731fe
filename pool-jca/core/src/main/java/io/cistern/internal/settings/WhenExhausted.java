package io.cistern.internal.settings;

/** What a borrow does when the cap is reached. The order is that of Commons Pool 1's numbers. */
public enum WhenExhausted implements HasAliases {
  FAIL,
  BLOCK,
  GROW;

  @Override
  @SuppressWarnings("EnumOrdinal")
  public boolean hasAlias(String text) {
    return text.equals(Integer.toString(ordinal()))
        || text.equalsIgnoreCase("WHEN_EXHAUSTED_" + name());
  }
}
