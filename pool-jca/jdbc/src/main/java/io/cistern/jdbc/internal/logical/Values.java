package io.cistern.jdbc.internal.logical;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Calendar;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Copies a statement's arguments, since the application may change them once the driver has them.
 */
final class Values {
  private Values() {}

  /** Returns a value that will stay equal to what this one is now, or null if there can be none. */
  @SuppressWarnings({"unchecked", "JavaUtilDate"}) // Each copy has its original's class.
  static <T> @Nullable T copy(@Nullable T value) {
    if (value == null || isImmutable(value)) {
      return value;
    }
    Object copy = null;
    if (value instanceof java.util.Date date) {
      copy = date.clone();
    } else if (value instanceof Calendar calendar) {
      copy = calendar.clone();
    } else if (value instanceof Object[] array) {
      copy =
          Arrays.stream(array).allMatch(each -> each == null || isImmutable(each))
              ? array.clone()
              : null;
    } else if (value.getClass().isArray()) {
      int length = java.lang.reflect.Array.getLength(value);
      copy = java.lang.reflect.Array.newInstance(value.getClass().getComponentType(), length);
      System.arraycopy(value, 0, copy, 0, length);
    }
    return (T) copy;
  }

  private static boolean isImmutable(Object value) {
    Class<?> type = value.getClass();
    return type == String.class
        || type == Long.class
        || type == Integer.class
        || type == BigDecimal.class
        || type == UUID.class
        || type == Boolean.class
        || type == Double.class
        || type == Float.class
        || type == Short.class
        || type == Byte.class
        || type == Character.class
        || type == BigInteger.class
        || value instanceof Enum
        || type.getPackageName().equals("java.time");
  }
}
