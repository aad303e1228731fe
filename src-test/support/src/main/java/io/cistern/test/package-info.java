/** Real services on loopback, in temporary folders, and a relay that breaks the way to them. */
@NullMarked
package io.cistern.test;

import org.jspecify.annotations.NullMarked;
