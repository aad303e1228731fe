/** A role-secured bean that reads and steers every pool in its server, through the MBeans. */
@NullMarked
package io.cistern.ejb;

import org.jspecify.annotations.NullMarked;
