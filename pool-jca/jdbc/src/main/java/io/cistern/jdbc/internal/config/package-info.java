/** A JDBC pool's settings and its keys. */
@NullMarked
package io.cistern.jdbc.internal.config;

import org.jspecify.annotations.NullMarked;
