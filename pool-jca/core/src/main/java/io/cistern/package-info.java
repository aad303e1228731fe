/** What applications use with every kind of pool: tenant keys and credentials. */
@NullMarked
package io.cistern;

import org.jspecify.annotations.NullMarked;
