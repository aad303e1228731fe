/** A MicroProfile Health readiness check. It reads the pools' MBeans, and needs no other jar. */
@NullMarked
package io.cistern.health;

import org.jspecify.annotations.NullMarked;
