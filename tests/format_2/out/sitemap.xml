<?xml version="1.0" encoding="UTF-8"?>
<!-- Written by sitemapper. -->
<sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<sitemap><loc>http://shop.test/sitemap-00001.xml.gz</loc><lastmod>2026-12-30T02:21:15Z</lastmod></sitemap>
</sitemapindex>
