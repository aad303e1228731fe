package io.cistern.shop;

import java.util.List;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class Warehouse {
  private final Products products;

  Warehouse(Products products) {
    this.products = products;
  }

  @Cacheable("stock")
  @Transactional(readOnly = true)
  public int stockOf(String name) {
    return products.findByName(name).stock;
  }

  /** Takes all of the products, or none of them if the database finds one out of stock. */
  @CacheEvict(value = "stock", allEntries = true)
  @Transactional
  public void take(List<String> names) {
    for (String name : names) {
      products.findLockedByName(name).stock--;
      products.flush();
    }
  }
}
