package io.cistern.redis.internal.lettuce;

import io.lettuce.core.RedisURI;
import java.io.IOException;
import java.io.InputStream;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Refuses a Lettuce that is too old, which would otherwise fail later with a linkage error. */
public final class LettuceVersions {
  private static final int OLDEST_MAJOR = 7;
  private static final int OLDEST_MINOR = 5;
  private static final Pattern MAJOR_AND_MINOR = Pattern.compile("(\\d{1,4})\\.(\\d{1,4})");

  private LettuceVersions() {}

  /** Throws {@link IllegalStateException} if the Lettuce in use is known to be too old. */
  public static void requireSupported() {
    String version = versionInUse();
    if (version != null && isTooOld(version)) {
      throw new IllegalStateException(
          ("Cistern needs Lettuce %d.%d or later, but the class path has Lettuce %s. Depend on a"
                  + " newer io.lettuce:lettuce-core; under Spring Boot, use Boot 4.1 or later")
              .formatted(OLDEST_MAJOR, OLDEST_MINOR, version));
    }
  }

  private static boolean isTooOld(String version) {
    Matcher numbers = MAJOR_AND_MINOR.matcher(version);
    if (!numbers.lookingAt()) {
      return false;
    }
    int major = Integer.parseInt(numbers.group(1));
    int minor = Integer.parseInt(numbers.group(2));
    return major < OLDEST_MAJOR || (major == OLDEST_MAJOR && minor < OLDEST_MINOR);
  }

  /** The manifest would not do: a merged jar has the application's, and a module shows none. */
  private static @Nullable String versionInUse() {
    try (InputStream file =
        RedisURI.class.getResourceAsStream(
            "/META-INF/maven/io.lettuce/lettuce-core/pom.properties")) {
      Properties properties = new Properties();
      if (file != null) {
        properties.load(file);
      }
      return properties.getProperty("version");
    } catch (IOException unreadable) {
      return null;
    }
  }
}
