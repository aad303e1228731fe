package io.cistern.internal.settings;

import java.util.Map;
import java.util.Properties;

/**
 * Settings that a framework has already read, so their spaces and placeholders stay as they are.
 */
public final class LiteralProperties extends Properties {
  private static final long serialVersionUID = 1L;

  public LiteralProperties(Map<String, String> settings) {
    putAll(settings);
  }
}
