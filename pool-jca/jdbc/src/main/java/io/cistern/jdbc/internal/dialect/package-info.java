/** All that differs between databases: their SQL, their errors, their drivers and their resets. */
@NullMarked
package io.cistern.jdbc.internal.dialect;

import org.jspecify.annotations.NullMarked;
