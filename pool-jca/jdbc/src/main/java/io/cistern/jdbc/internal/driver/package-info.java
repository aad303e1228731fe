/** Finds a driver or a data source class, and opens physical connections with it. */
@NullMarked
package io.cistern.jdbc.internal.driver;

import org.jspecify.annotations.NullMarked;
