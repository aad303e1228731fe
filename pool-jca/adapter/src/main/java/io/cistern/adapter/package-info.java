/** The classes that a server's configuration names: the resource adapter and its two factories. */
@NullMarked
package io.cistern.adapter;

import org.jspecify.annotations.NullMarked;
