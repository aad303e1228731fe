/** Starts the pools that Tomcat's JNDI resources describe, and has them closed. */
@NullMarked
package io.cistern.internal.jndi;

import org.jspecify.annotations.NullMarked;
