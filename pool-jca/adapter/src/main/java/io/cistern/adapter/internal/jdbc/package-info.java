/** A JDBC pool in a server, and the data source that applications look up. */
@NullMarked
package io.cistern.adapter.internal.jdbc;

import org.jspecify.annotations.NullMarked;
