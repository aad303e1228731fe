package io.cistern.shop;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;

@Entity
class Product {
  @Id
  @GeneratedValue(strategy = GenerationType.IDENTITY)
  Long id;

  String name;
  int stock;

  protected Product() {}

  Product(String name, int stock) {
    this.name = name;
    this.stock = stock;
  }
}
