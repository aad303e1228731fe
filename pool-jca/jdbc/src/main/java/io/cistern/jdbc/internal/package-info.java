/** The JDBC pool: its sessions, and the handles that borrowers hold. */
@NullMarked
package io.cistern.jdbc.internal;

import org.jspecify.annotations.NullMarked;
