package io.cistern.internal.settings;

/** A constant of an enum setting that other pools spell in other ways too. */
public interface HasAliases {
  boolean hasAlias(String text);
}
