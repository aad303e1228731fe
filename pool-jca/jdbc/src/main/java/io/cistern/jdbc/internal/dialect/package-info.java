/** What differs between databases: how to reset a session, and what their errors mean. */
@NullMarked
package io.cistern.jdbc.internal.dialect;

import org.jspecify.annotations.NullMarked;
